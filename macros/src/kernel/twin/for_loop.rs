//! Translates `for` loops and ranges.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{ExprForLoop, ExprRange};

use super::translator::{Purpose, Translator, compile_error};
use crate::kernel::syntax::{at, is_inclusive};

impl Translator {
    pub fn for_loop(&mut self, repeat: &ExprForLoop) -> TokenStream {
        let items = self.value(&repeat.expr);
        let translated = self.target(&repeat.for_token, repeat.label.as_ref(), Purpose::Effect, |this| {
            let item = this.temporary();
            let bindings = this.bind(&repeat.pat, item.to_token_stream());
            let loop_body = this.loop_body(&repeat.body);
            at!(repeat.expr => let (__loop, #item) = __twin::ForLoop::open(__items); #bindings #loop_body)
        });
        at!(repeat.expr => { let __items = #items; #translated })
    }

    /// Translates a range that is used as an iterator.
    pub fn range(&mut self, range: &ExprRange) -> TokenStream {
        let constructor = match (&range.start, &range.end) {
            (None, _) => {
                let advice =
                    "in a kernel, a range with no start goes in `x[..]` or before `.contains`";
                return compile_error(range, advice);
            }
            (_, None) => quote!(range_from),
            _ if is_inclusive(range) => quote!(range_inclusive),
            _ => quote!(range),
        };
        let bounds = range.start.iter().chain(&range.end).map(|bound| self.value(bound));
        at!(range => __twin::#constructor(#(#bounds),*))
    }
}
