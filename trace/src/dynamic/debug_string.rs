//! Reads back a string that `Debug` printed. The fields of `tracing` and those in trace files both
//! arrive in that form.

/// Undoes the escapes in `text`, up to its closing `quote`. The opening quote must be gone already.
/// Returns the string and the text after it, or `None` if `Debug` would not have printed this.
pub fn unescape(text: &str, quote: char) -> Option<(String, &str)> {
    let (mut plain, mut chars) = (String::new(), text.chars());
    loop {
        plain.push(match chars.next()? {
            '\\' => match chars.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                '0' => '\0',
                'u' => {
                    let (digits, rest) = chars.as_str().strip_prefix('{')?.split_once('}')?;
                    chars = rest.chars();
                    char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
                }
                same @ ('\\' | '"' | '\'') => same,
                _ => return None,
            },
            end if end == quote => return Some((plain, chars.as_str())),
            other => other,
        });
    }
}
