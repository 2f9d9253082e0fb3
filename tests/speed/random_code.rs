//! Writes random functions that always compile, end and never panic.
//!
//! Each function changes a number `x`. In a template, `BLOCK` stands for more statements, `TEST` for a condition,
//! `NUMBER` for a small number, and `~` for a place where the line may break.

use fastrand::Rng;

const MAX_DEPTH: usize = 3;

/// The items that the templates use. They stand at the root of the library.
pub(crate) const PRELUDE: &str = "
#[macro_export]
macro_rules! bump {
    ($x:ident, $step:expr) => {
        if $x % 2 == 0 {
            $x += $step;
        } else {
            $x /= 2;
        }
    };
}
#[macro_export]
macro_rules! twice {
    ($body:block) => {
        $body
        $body
    };
}
pub fn block_on<F: std::future::Future>(future: F) -> F::Output {
    let mut future = std::pin::pin!(future);
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    loop {
        if let std::task::Poll::Ready(value) = future.as_mut().poll(&mut context) {
            return value;
        }
    }
}
pub async fn pause() {
    let mut has_paused = false;
    std::future::poll_fn(|_| match std::mem::replace(&mut has_paused, true) {
        true => std::task::Poll::Ready(()),
        false => std::task::Poll::Pending,
    })
    .await
}
";

const SIMPLE_STATEMENTS: &[&str] = &[
    "x += NUMBER;",
    "x = (x * 3~+ NUMBER)~% 1000;",
    "bump!(x,~NUMBER);",
    "if TEST {~return x;~}",
    "assert!(x < u64::MAX,~\"{}\",~x + 1);",
    "x += (0..NUMBER)~.filter(|x: &u64| TEST)~.map(|n| n + 1)~.sum::<u64>();",
    "x += (|| {~let rest = x.checked_sub(NUMBER)?;~Some(rest % 5)~})()~.unwrap_or_else(|| 1);",
    "let Some(_) = x.checked_sub(NUMBER) else {~return 0;~};",
    "\n// A comment.\n\n",
];

const NESTING_STATEMENTS: &[&str] = &[
    "if TEST {~BLOCK~}",
    "if TEST {~BLOCK~} else {~BLOCK~}",
    "for _ in 0..x % 4 {~if TEST {~continue;~}~BLOCK~}",
    "let mut left = NUMBER;~while left > 0 {~left -= 1;~BLOCK~if TEST {~break;~}~}",
    "match x % 4 {~0 => {~BLOCK~}~1 | 2 if TEST => x += 1,~_ => {~BLOCK~}~}",
    "let step = |mut x: u64| {~BLOCK~x~};~if TEST {~x = step(x);~}",
    "x = block_on(async move {~pause().await;~BLOCK~x~});",
    "let _never_polled = async move {~BLOCK~x~};",
    "twice!({~BLOCK~});",
    "#[cfg(feature = \"fast\")]~{~BLOCK~}",
    "if cfg!(feature = \"extra\") {~BLOCK~}",
];

const CONDITIONS: &[&str] = &[
    "x % 2 == 0",
    "x % 7 > NUMBER",
    "x % 3 == 0~&& x % 5 != NUMBER",
    "x % 5 == NUMBER~|| x % 2 == 1",
];

/// Each defines `pub fn NAME(u64) -> u64`.
const FUNCTIONS: &[&str] = &[
    "pub fn NAME(mut x: u64) -> u64 {~BLOCK~x~}",
    "#[inline]\npub fn NAME(mut x: u64) -> u64 {~BLOCK~x~}",
    "fn NAME_generic<T: Into<u64>>(value: T) -> u64 {~let mut x = value.into();~BLOCK~x~}
     pub fn NAME(x: u64) -> u64 {~if TEST {~NAME_generic(x as u8)~} else {~NAME_generic(x as u32)~}~}",
    "pub fn NAME_unused<T>(mut x: u64) -> u64 {~BLOCK~x~}\npub fn NAME(x: u64) -> u64 {~x~}",
    "async fn NAME_async(mut x: u64) -> u64 {~BLOCK~pause().await;~BLOCK~x~}
     pub fn NAME(x: u64) -> u64 {~block_on(NAME_async(x))~}",
    "trait NAME_trait {~fn apply(&self, mut x: u64) -> u64 {~BLOCK~x~}~}
     impl NAME_trait for u8 {}\nimpl NAME_trait for bool {}
     pub fn NAME(x: u64) -> u64 {~let chosen: &dyn NAME_trait = if TEST { &1u8 } else { &true };~chosen.apply(x)~}",
    "macro_rules! NAME_define {~($name:ident) => {~pub fn $name(mut x: u64) -> u64 {~BLOCK~x~}~};~}
     NAME_define!(NAME);\nNAME_define!(NAME_twin);",
    "#[derive(Clone, Debug, PartialEq)]\nstruct NAME_type<const N: u64>(u64);
     impl<const N: u64> NAME_type<N> {~fn apply(self) -> u64 {~let mut x = self.0 + N;~BLOCK~x~}~}
     pub fn NAME(x: u64) -> u64 {~NAME_type::<1>(x).clone().apply()~+ NAME_type::<2>(x).apply()~}",
    "#[cfg(feature = \"fast\")]\npub fn NAME(mut x: u64) -> u64 {~BLOCK~x~}
     #[cfg(not(feature = \"fast\"))]\npub fn NAME(mut x: u64) -> u64 {~BLOCK~x~}",
];

/// Returns `pub fn name(u64) -> u64`, with the items that it needs.
pub(crate) fn function(random: &mut Rng, name: &str) -> String {
    let template = pick(random, FUNCTIONS).replace("NAME", name);
    fill(random, &template, 0) + "\n"
}

fn block(random: &mut Rng, depth: usize) -> String {
    let mut statements = Vec::new();
    for _ in 0..random.u8(1..=3) {
        let template = if depth < MAX_DEPTH && random.bool() {
            pick(random, NESTING_STATEMENTS)
        } else {
            pick(random, SIMPLE_STATEMENTS)
        };
        statements.push(fill(random, template, depth));
    }
    statements.join("~")
}

/// Replaces each placeholder with a choice of its own.
fn fill(random: &mut Rng, template: &str, depth: usize) -> String {
    let mut text = template.to_owned();
    while text.contains("BLOCK") {
        text = text.replacen("BLOCK", &block(random, depth + 1), 1);
    }
    while text.contains("TEST") {
        text = text.replacen("TEST", pick(random, CONDITIONS), 1);
    }
    while text.contains("NUMBER") {
        text = text.replacen("NUMBER", &random.u8(0..5).to_string(), 1);
    }
    while text.contains('~') {
        text = text.replacen('~', pick(random, &["\n", "\n", "\n", " "]), 1);
    }
    text
}

fn pick(random: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[random.u32(0..choices.len() as u32) as usize]
}
