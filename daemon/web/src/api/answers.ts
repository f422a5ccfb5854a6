// Generated from the answers' C++ definitions by ../../answer_types.cc. To change it, run
// ninja -C build update_answer_types

export interface Answer {
  partial: boolean;
  note: string;
  estimated_from?: number;
}

export interface StateSeconds {
  cpu_seconds: number;
  blocked_seconds: number;
  runnable_seconds: number;
}

export interface FileQuestion {
  endpoint: string;
  parameters: string[];
  answer: number;
}

export interface FileIndex extends Answer {
  source: string;
  made: number;
  since: number | null;
  until: number | null;
  selector: string[];
  only_service: string;
  request: string;
  has_source_text: boolean;
  limits_reached: string[];
  questions: FileQuestion[];
}

export interface SideTotals {
  selector: string;
  since: number | null;
  until: number | null;
  samples: number;
  requests: number;
  total_seconds: number;
  lost_seconds: number;
  cpu_seconds: number;
  blocked_seconds: number;
  runnable_seconds: number;
  errors: number;
  speed: number | null;
  speed_error: number;
  speed_since: number;
  speed_until: number;
  runs: number;
  run_variance: number;
  compared_seconds: number;
  service_requests: Record<string, number>;
  left_out_seconds: number;
}

export interface FailureRise {
  service: string;
  route: string;
  base_requests: number;
  base_errors: number;
  new_requests: number;
  new_errors: number;
}

export interface Latency {
  requests: number;
  errors: number;
  p50_seconds: number;
  p95_seconds: number;
  p99_seconds: number;
}

export interface DiffRow {
  name: string;
  file: string;
  line: number;
  service: string;
  base_name: string;
  verdict: string;
  base_seconds: number;
  new_seconds: number;
  change_seconds: number;
  low_seconds: number;
  high_seconds: number;
  share: number;
  over: boolean;
  inside: string;
  base_latency: Latency | null;
  new_latency: Latency | null;
}

export interface Headline {
  kind: string;
  text: string;
}

export interface RouteCount {
  service: string;
  route: string;
  method: string;
  count: number;
}

export interface ErrorRise {
  kind: string;
  name: string;
  cause: string;
  function: string;
  file: string;
  line: number;
  base_count: number;
  new_count: number;
  expected_count: number;
  uncaught: number;
  route: RouteCount;
}

export interface CallChange {
  service: string;
  route: string;
  kind: string;
  name: string;
  base_calls: number;
  new_calls: number;
  per_request: boolean;
}

export interface Diff extends Answer {
  unit: string;
  by: string;
  per: string;
  base: SideTotals;
  new: SideTotals;
  speed: number;
  failures: FailureRise[];
  total: DiffRow | null;
  headlines: Headline[];
  remarks: string[];
  error_rises: ErrorRise[];
  call_changes: CallChange[];
  gate: string;
  gate_reason: string;
  failed: boolean;
  change_count: number;
  noise_count: number;
  rows: DiffRow[];
}

export interface Callee {
  name: string;
  self_seconds: number;
}

export interface CausedSeconds {
  libraries_seconds: number;
  sql_seconds: number;
  http_seconds: number;
  cache_seconds: number;
}

export interface TopRow {
  name: string;
  file: string;
  line: number;
  opcode: string;
  self_seconds: number;
  total_seconds: number;
  self_ms_per_request: number | null;
  total_ms_per_request: number | null;
  inside: Callee[];
  kind: string | null;
  caused: CausedSeconds | null;
  self_blocks: number | null;
  total_blocks: number | null;
}

export interface Top extends Answer {
  by: string;
  unit: string;
  total_seconds: number;
  lost_seconds: number;
  cpu_seconds: number;
  blocked_seconds: number;
  runnable_seconds: number;
  samples: number;
  requests: number;
  row_count: number;
  rows: TopRow[];
}

export interface FlameFunctions {
  name: string[];
  file: string[];
  line: number[];
  category: string[];
  package: string[];
  self: number[];
  total: number[];
}

export interface FlameCalls {
  depth: number[];
  function: number[];
  self: number[];
}

export interface Flame extends Answer {
  unit: string;
  quantum: number;
  lost_seconds: number;
  samples: number;
  requests: number;
  cut: boolean;
  merged_calls: number;
  jit_calls: number[];
  missing_at_most: number;
  since: number | null;
  until: number;
  functions: FlameFunctions;
  calls: FlameCalls;
}

export interface FlameDiff extends Diff {
  base_flame: Flame;
  new_flame: Flame;
}

export interface ActivitySteps {
  cpu: number[];
  blocked: number[];
  runnable: number[];
  lost: number[];
  requests: number[];
  failed: number[];
  p50_seconds: (number | null)[];
  p95_seconds: (number | null)[];
  p99_seconds: (number | null)[];
  peak_memory_bytes: (number | null)[];
}

export interface LossRow {
  cause: string;
  meaning: string;
  seconds: number;
  requests: number;
}

export interface RequestSummary {
  requests: number;
  failed: number;
  p50_seconds: number;
  p95_seconds: number;
  p99_seconds: number;
  peak_memory_bytes: number;
}

export interface Activity extends Answer {
  unit: string;
  is_level: boolean;
  start: number;
  step_seconds: number;
  steps: ActivitySteps;
  losses: LossRow[];
  whole: RequestSummary;
  since: number;
  until: number;
}

export interface FindingRule {
  kind: string;
  text: string;
}

export interface ErrorPlace {
  kind: string;
  name: string;
  cause: string;
  function: string;
  file: string;
  line: number;
}

export interface CodePlace {
  name: string;
  file: string;
  line: number;
}

export interface Evidence {
  view: string;
  service: string;
  route: string;
  method: string;
  host: string;
  package: string;
  call_kind: string;
  call_target: string;
  call: string;
  error: ErrorPlace | null;
  request: string;
  place: CodePlace | null;
  measure: string;
  base: string;
  new: string;
  began: number | null;
}

export interface Finding {
  kind: string;
  text: string;
  figures: Record<string, number>;
  weight: number;
  severity: string;
  command: string;
  evidence: Evidence;
}

export interface Findings extends Answer {
  services: number;
  hosts: number;
  routes: number;
  requests: number;
  samples: number;
  calls: number;
  errors: number;
  looked_at: string;
  rules: FindingRule[];
  row_count: number;
  rows: Finding[];
}

export interface ReleaseRow {
  service: string;
  release: string;
  first: number;
  last: number;
  requests: number;
}

export interface Deploy {
  service: string;
  release: string;
  previous: string;
  time: number;
}

export interface Releases extends Answer {
  since: number;
  step_seconds: number;
  releases: ReleaseRow[];
  deploys: Deploy[];
}

export interface HostTotal {
  host: string;
  service: string;
  route: string;
  requests: number;
  errors: number;
  wall_seconds: number;
  cpu_seconds: number;
  blocked_seconds: number;
  runnable_seconds: number;
  p50_seconds: number;
  p95_seconds: number;
  p99_seconds: number;
  max_seconds: number;
  peak_memory_bytes: number;
  matching_seconds: number | null;
  method: string;
  sql_count: number;
  sql_seconds: number;
  http_count: number;
  http_seconds: number;
  cache_count: number;
  cache_seconds: number;
  memory_growth_bytes: number;
}

export interface HostTotals extends Answer {
  row_count: number;
  rows: HostTotal[];
}

export interface HostRow {
  host: string;
  address: string;
  version: string;
  last_contact: number;
  silent_seconds: number;
  silent: boolean;
  agents: number;
  backlog_segments: number;
  backlog_bytes: number;
  backlog_seconds: number;
  lost_seconds: number;
  clock_skew_seconds: number;
  error: string;
}

export interface Hosts extends Answer {
  rows: HostRow[];
}

export interface Choice {
  value: string;
  amount: number;
}

export interface Choices extends Answer {
  services: Choice[];
  routes: Choice[];
  labels: Record<string, Choice[]>;
  measures: string[];
}

export interface FunctionRow {
  name: string;
  file: string;
  line: number;
  total_seconds: number;
}

export interface LineRow {
  line: number;
  self_seconds: number;
  total_seconds: number;
  opcode: string;
  inside: Callee[];
  calls: FunctionRow[];
  source: string | null;
}

export interface Lines extends Answer {
  unit: string;
  profile_seconds: number;
  name: string;
  file: string;
  line: number;
  total_seconds: number;
  self_seconds: number;
  candidates: FunctionRow[];
  other_versions_seconds: number;
  release: string;
  source_note: string;
  rows: LineRow[];
}

export interface Callers extends Answer {
  unit: string;
  profile_seconds: number;
  name: string;
  file: string;
  line: number;
  total_seconds: number;
  self_seconds: number;
  candidates: FunctionRow[];
  caller_count: number;
  callee_count: number;
  callers: FunctionRow[];
  callees: FunctionRow[];
}

export interface CallRow {
  kind: string;
  target: string;
  name: string;
  calls: number;
  errors: number;
  total_seconds: number;
  most_per_request: number;
  caller: CodePlace | null;
  service: string;
  route: string;
  method: string;
  loop: CodePlace | null;
  requests: number;
}

export interface Calls extends Answer {
  requests: number;
  calls: number;
  total_seconds: number;
  lost_seconds: number;
  row_count: number;
  rows: CallRow[];
}

export interface ErrorRow {
  kind: string;
  name: string;
  cause: string;
  function: string;
  file: string;
  line: number;
  count: number;
  uncaught: number;
  routes: RouteCount[];
}

export interface Errors extends Answer {
  requests: number;
  failed_requests: number;
  count: number;
  lost_count: number;
  row_count: number;
  rows: ErrorRow[];
}

export interface RouteRow {
  service: string;
  route: string;
  requests: number;
  errors: number;
  wall_seconds: number;
  cpu_seconds: number;
  blocked_seconds: number;
  runnable_seconds: number;
  p50_seconds: number;
  p95_seconds: number;
  p99_seconds: number;
  max_seconds: number;
  peak_memory_bytes: number;
  matching_seconds: number | null;
  method: string;
  sql_count: number;
  sql_seconds: number;
  http_count: number;
  http_seconds: number;
  cache_count: number;
  cache_seconds: number;
  memory_growth_bytes: number;
}

export interface Routes extends Answer {
  lost_requests: number;
  overflow_requests: number;
  row_count: number;
  rows: RouteRow[];
}

export interface RequestRow {
  id: string;
  service: string;
  route: string;
  method: string;
  status: number;
  pid: number;
  start: number;
  wall_seconds: number;
  cpu_seconds: number;
  peak_memory_bytes: number;
  labels: Record<string, string>;
  outcome: string;
  memory_growth_bytes: number;
  error: ErrorPlace | null;
  error_caller: CodePlace | null;
  key: string;
  trace_id: string;
  span_id: string;
}

export interface Requests extends Answer {
  rows: RequestRow[];
}

export interface Span {
  depth: number;
  name: string;
  caller_file: string;
  caller_line: number;
  start_seconds: number;
  wall_seconds: number;
  cpu_seconds: number;
  blocked_seconds: number;
  runnable_seconds: number;
}

export interface CallStep {
  start_seconds: number;
  wall_seconds: number;
  calls: number;
  kind: string;
  target: string;
  name: string;
  caller: CodePlace | null;
}

export interface FunctionTotal {
  name: string;
  file: string;
  line: number;
  self_seconds: number;
  total_seconds: number;
}

export interface ErrorStep {
  kind: string;
  name: string;
  cause: string;
  function: string;
  file: string;
  line: number;
  start_seconds: number;
  count: number;
}

export interface HeapPoint {
  at_seconds: number;
  bytes: number;
}

export interface StackBytes {
  bytes: number;
  frames: CodePlace[];
  caller: CodePlace | null;
}

export interface ClassCount {
  name: string;
  count: number;
  bytes: number;
}

export interface Timeline extends Answer {
  id: string;
  service: string;
  route: string;
  method: string;
  status: number;
  pid: number;
  start: number;
  wall_seconds: number;
  cpu_seconds: number;
  peak_memory_bytes: number;
  labels: Record<string, string>;
  outcome: string;
  memory_growth_bytes: number;
  error: ErrorPlace | null;
  error_caller: CodePlace | null;
  key: string;
  trace_id: string;
  span_id: string;
  sampled_seconds: number;
  omitted_seconds: number;
  spans: Span[];
  call_steps: CallStep[];
  functions: FunctionTotal[];
  calls: CallRow[];
  errors: ErrorStep[];
  error_stack: CodePlace[];
  heap: HeapPoint[];
  denied: StackBytes | null;
  heap_growth: StackBytes[];
  objects: ClassCount[];
  others: RequestRow[];
}

export interface Range extends Answer {
  since: number;
  until: number;
  open: boolean;
}

export interface FrameRow {
  name: string;
  file: string;
  line: number;
}

export interface ObjectRow {
  name: string;
  count: number;
  bytes: number;
}

export interface ProcessRow {
  pid: number;
  uid: number;
  thread: number;
  service: string;
  runtime: string;
  server_api: string;
  state: string;
  route: string;
  method: string;
  request_id: string;
  age_seconds: number;
  function: string;
  frames: FrameRow[];
  memory_bytes: number | null;
  objects: ObjectRow[] | null;
  objects_estimated: boolean;
}

export interface Processes extends Answer {
  rows: ProcessRow[];
}

/** By endpoint. */
export interface Answers {
  top: Top;
  flame: Flame;
  "flame-diff": FlameDiff;
  activity: Activity;
  findings: Findings;
  releases: Releases;
  "host-totals": HostTotals;
  hosts: Hosts;
  choices: Choices;
  lines: Lines;
  callers: Callers;
  calls: Calls;
  errors: Errors;
  routes: Routes;
  requests: Requests;
  request: Timeline;
  range: Range;
  ps: Processes;
  dump: Processes;
}
