use proc_macro2::TokenStream;

pub fn kernel(_options: TokenStream, item: TokenStream) -> TokenStream {
    item
}

pub fn device(_options: TokenStream, item: TokenStream) -> TokenStream {
    item
}
