<?php

/**
 * The functions of the hotframe extension, for IDEs and static analysers. Do not include this file.
 * They exist whenever the extension is loaded, and do nothing while sampling is off.
 */

/**
 * Labels the samples from here to the end of the request or job. Null removes the label.
 *
 * @param string $key at most 64 letters, digits, "_", "." and "-"
 */
function hotframe_label(string $key, ?string $value): void {}

/**
 * Names the route of the current request or job, in place of the one made from its path.
 * A command-line script that calls this counts as one request.
 */
function hotframe_route(string $route): void {}

/** Starts a job that counts as a request of its own. It ends the job before it. */
function hotframe_begin(string $route): void {}

/**
 * Ends the current job, and with it the labels that were set inside it.
 *
 * @param Throwable|null $failure the exception that made the job fail, if any
 */
function hotframe_end(?Throwable $failure = null): void {}

/**
 * Puts the current request or job into a trace, in place of the one from its traceparent header.
 *
 * @param string $traceId 32 lowercase hexadecimal digits
 * @param string|null $spanId 16 of them
 */
function hotframe_trace(string $traceId, ?string $spanId = null): void {}

/** Has the daemon keep the current request or job, whether or not it is slow. */
function hotframe_keep(): void {}
