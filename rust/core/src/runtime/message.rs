//! The text of an error or a warning, in parts that say which parameter and which string it is about.
//!
//! Python spells a setting as a keyword and the command line as an option, so neither parses it.

use std::fmt;

/// Builds a [`Message`] from words, [`setting`]s, [`parameter`]s and [`Strings::label`](crate::Strings::label)s.
#[macro_export]
macro_rules! message {
    ($($part:expr),+ $(,)?) => {
        $crate::Message(vec![$($crate::Part::from($part)),+])
    };
}

#[derive(Debug, Clone, PartialEq)]
pub struct Message(pub Vec<Part>);

#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    Words(String),
    /// A parameter, with or without its value.
    Setting(&'static str, Option<Value>),
    /// An argument, and the position of one of its strings.
    Item(&'static str, usize),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Count(usize),
    Number(f64),
    Flag(bool),
    Name(&'static str),
    /// Both ends are included, and the upper one may be open.
    Range(usize, Option<usize>),
}

/// A parameter with its value: `n=5`.
pub fn setting(name: &'static str, value: impl Into<Value>) -> Part {
    Part::Setting(name, Some(value.into()))
}

/// A parameter's name alone.
pub fn parameter(name: &'static str) -> Part {
    Part::Setting(name, None)
}

macro_rules! conversions {
    ($($from:ty => $to:ty, $convert:expr;)+) => {$(
        impl From<$from> for $to {
            fn from(value: $from) -> Self {
                $convert(value)
            }
        }
    )+};
}

conversions! {
    usize => Value, Value::Count;
    f64 => Value, Value::Number;
    bool => Value, Value::Flag;
    &'static str => Value, Value::Name;
    String => Part, Part::Words;
    &str => Part, |words: &str| Part::Words(words.into());
    String => Message, |words: String| message![words];
    &str => Message, |words: &str| message![words];
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Words(words) => f.write_str(words),
            Part::Item(argument, position) => write!(f, "{argument}[{position}]"),
            Part::Setting(name, None) => f.write_str(name),
            Part::Setting(name, Some(value)) => match value {
                Value::Count(count) => write!(f, "{name}={count}"),
                Value::Number(number) => write!(f, "{name}={number:?}"),
                Value::Flag(flag) => write!(f, "{name}={flag}"),
                Value::Name(text) => write!(f, "{name}={text:?}"),
                Value::Range(low, high) => write!(f, "{name}=({low}, {high:?})"),
            },
        })
    }
}
