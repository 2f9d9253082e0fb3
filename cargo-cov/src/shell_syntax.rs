//! How each shell sets an environment variable.

use std::ffi::OsStr;

use anyhow::{Result, bail};

/// The kinds of line that `show-env` prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shell {
    Posix,
    Pwsh,
    Cmd,
    Csh,
    Fish,
    Nushell,
    Xonsh,
    /// `NAME=value` with no quotes, for a file such as `$GITHUB_ENV`.
    Plain,
}

impl Shell {
    /// The line that sets a variable, with its line ending.
    pub(crate) fn line(self, name: &str, value: &OsStr) -> Result<Vec<u8>> {
        let text = || self.text_of(name, value);
        let line = match self {
            Self::Posix => {
                let quoted = shlex::bytes::try_quote(value.as_encoded_bytes())?;
                return Ok([b"export ", name.as_bytes(), b"=", &quoted, b"\n"].concat());
            }
            Self::Pwsh => format!("$env:{name}=\"{}\"", for_powershell(text()?)),
            Self::Cmd => format!("set \"{name}={}\"", text()?),
            Self::Csh => {
                let escaped = text()?.replace('\'', r"'\''").replace('!', r"\!");
                // An `eval` of the output joins the lines.
                format!("setenv {name} '{escaped}';")
            }
            Self::Fish => format!("set -gx {name} {};", between('\'', text()?)),
            Self::Nushell => format!("$env.{name} = {}", between('"', text()?)),
            Self::Xonsh => format!("${name} = {}", between('"', text()?)),
            Self::Plain => format!("{name}={}", text()?),
        };
        Ok(format!("{line}\n").into_bytes())
    }

    fn text_of<'a>(self, name: &str, value: &'a OsStr) -> Result<&'a str> {
        let breaks_the_line = |c: char| c.is_control() || (self == Self::Cmd && c == '"');
        match value.to_str() {
            Some(text) if !text.contains(breaks_the_line) => Ok(text),
            _ => bail!(
                "cannot write the value of {name} for this shell: {value:?}\n  help: use `cargo cov exec -- COMMAND`"
            ),
        }
    }
}

/// Quotes text for a shell in which a backslash escapes itself and the quote.
fn between(quote: char, text: &str) -> String {
    let escaped = text
        .replace('\\', r"\\")
        .replace(quote, &format!("\\{quote}"));
    format!("{quote}{escaped}{quote}")
}

/// PowerShell reads a pipe in the console's code page, so anything unusual is given by its number.
fn for_powershell(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if character.is_ascii_alphanumeric() || r"/\:._-%~ ".contains(character) {
            escaped.push(character);
        } else {
            escaped += &format!("$([char]::ConvertFromUtf32({}))", u32::from(character));
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(shell: Shell, value: &str, expected: &str) {
        let line = shell.line("A", value.as_ref()).unwrap();
        assert_eq!(String::from_utf8(line).unwrap(), format!("{expected}\n"));
    }

    #[test]
    fn a_value_stays_text_in_each_shell() {
        let value = r"a b\'$!";
        check(Shell::Posix, "a $b", "export A='a $b'");
        check(Shell::Cmd, value, r#"set "A=a b\'$!""#);
        check(Shell::Csh, value, r"setenv A 'a b\'\''$\!';");
        check(Shell::Fish, value, r"set -gx A 'a b\\\'$!';");
        check(Shell::Nushell, r#"a\""#, r#"$env.A = "a\\\"""#);
        check(Shell::Xonsh, r#"a\""#, r#"$A = "a\\\"""#);
        check(Shell::Plain, value, r"A=a b\'$!");
        check(
            Shell::Pwsh,
            r"C:\a$",
            r#"$env:A="C:\a$([char]::ConvertFromUtf32(36))""#,
        );
    }

    #[test]
    fn a_value_that_would_end_its_line_is_refused() {
        assert!(Shell::Plain.line("A", "a\nB=c".as_ref()).is_err());
        assert!(Shell::Cmd.line("A", "a\"&b".as_ref()).is_err());
    }
}
