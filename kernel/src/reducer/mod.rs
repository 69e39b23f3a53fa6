mod combinators;
mod elementwise;
mod excess;
mod located;
mod traits;

pub use {elementwise::*, located::*, traits::Reducer};
