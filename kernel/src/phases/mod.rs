//! The methods of a [`Team`](crate::Team).
//!
//! | File | Holds |
//! |---|---|
//! | `methods` | the methods, which are the CPU's code |
//! | `fold` | the CPU's loops for a reduction and a scan |
//! | `entry_points` | the two names that kernels call, as for any [method](crate::twin) |

mod entry_points;
mod fold;
mod methods;
