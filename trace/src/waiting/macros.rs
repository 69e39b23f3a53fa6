//! The macros that wait.

/// Blocks until events match the steps in this order, and returns a value with a field for each capture.
///
/// The source is a [`Recording`](crate::Recording), a `Receiver` of std, an iterator or a `Stream`. A wait
/// ends at the first match, and the next wait on that source starts after it. The steps are those of
/// [`contains_in_order!`](crate::contains_in_order), but the last cannot be a `!step`.
///
/// `timeout = duration` may follow the pattern, and then a format string and its arguments. The default is
/// 10 seconds. The environment variable `WAKELINE_TIMEOUT_SCALE` multiplies either.
///
/// ```
/// use wakeline::prelude::*;
///
/// #[derive(Event, Debug, Clone)]
/// struct Listening { port: u16 }
///
/// let mut events = Recorder::all().start();
/// let scope = current_scope();
/// std::thread::spawn(move || scope.enter(|| emit(Listening { port: 8080 })));
///
/// let found = eventually!(events, [Listening { port: ?port }]);
/// assert_eq!(found.port, 8080);
/// ```
///
/// # Panics
///
/// With a report, if the time is up, the source ends, or no later event can complete a match.
#[macro_export]
macro_rules! eventually {
    ($($input:tt)*) => { $crate::__private::translate_pattern!($crate eventually $($input)*) };
}

/// Like [`eventually!`], as a future that yields where that blocks. It needs no particular executor.
///
/// The future is not `Send`, so await it in the test itself and not in a task that the test spawns.
///
/// ```
/// # use wakeline::prelude::*;
/// async fn test() {
///     let mut events = Recorder::all().start();
///     marker("ready");
///     eventually_async!(events, [ProfileEvent { name: "ready" }]).await;
/// }
/// # wakeline::__private::block_on(test());
/// ```
///
/// # Panics
///
/// As [`eventually!`] does, and if it is dropped before its first poll.
#[macro_export]
macro_rules! eventually_async {
    ($($input:tt)*) => { $crate::__private::translate_pattern!($crate eventually_async $($input)*) };
}
