//! The procedural macros of Wakeline. Use them through the `wakeline` crate.

#[cfg(feature = "kernel")]
mod kernel;

use proc_macro::TokenStream;

/// Makes a function, or the methods of an `impl` block, launchable on every execution space.
#[cfg(feature = "kernel")]
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    kernel::kernel(options.into(), item.into()).into()
}

/// Makes a function callable from kernels, or a struct usable in them.
#[cfg(feature = "kernel")]
#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    kernel::device(options.into(), item.into()).into()
}
