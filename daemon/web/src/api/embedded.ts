// In a file from `hotframe export --format html`, the answers are in the page and there is no server.
import { encode, type Params } from "../state/address";
import type { FileIndex, Timeline } from "./answers";

function dataOf(id: string): unknown {
  return JSON.parse(document.getElementById(id)?.textContent ?? "null");
}

export const fileIndex = dataOf("index") as FileIndex | null;
export const isEmbedded = fileIndex !== null;

export const NOT_IN_FILE = "This is not in the file";

function keyOf(endpoint: string, parameters: string[]): string {
  return JSON.stringify([endpoint, ...parameters.toSorted()]);
}

const all = dataOf("answers") as object[];
const questions = fileIndex?.questions ?? [];
const answers = new Map(
  questions.map(({ endpoint, parameters, answer }) => [keyOf(endpoint, parameters), all[answer]]),
);

/** The slowest request that an id, a trace id or the start of one names, with the others. */
function findRequest(name: string, own: Params[string]): Timeline | undefined {
  const requests = questions
    .filter(({ endpoint, parameters }) => endpoint === "request" && parameters.length === 1)
    .map(({ answer }) => all[answer] as Timeline)
    .filter(({ key }) => key)
    .sort((a, b) => b.wall_seconds - a.wall_seconds);
  const whole = requests.filter(({ key, id, trace_id }) => [key, id, trace_id].includes(name));
  const idOf = ({ id, trace_id }: Timeline) => [id, trace_id].find((each) => each.startsWith(name));
  const [slowest, ...others] = whole.length > 0 ? whole : requests.filter(idOf);
  if (whole.length === 0 && others.some((other) => idOf(other) !== idOf(slowest))) {
    throw new Error(`several ids begin with "${name}": give more of the id`);
  }
  const found = slowest && (lookUp("request", { id: slowest.key, own }) as Timeline | undefined);
  return found && { ...found, others };
}

function lookUp(endpoint: string, question: Params): object | undefined {
  const service = question.service === fileIndex!.only_service && { service: null };
  const pairs = [...new URLSearchParams(encode({ ...question, ...service }))];
  const parameters = pairs.map((pair) => pair.join("="));
  return answers.get(keyOf(endpoint, parameters));
}

export function embeddedAnswer(endpoint: string, question: Params): object {
  const answer = (endpoint === "request"
    ? findRequest(String(question.id), question.own)
    : lookUp(endpoint, question)) ?? { error: NOT_IN_FILE };
  // That of a request is an object.
  if ("error" in answer && typeof answer.error === "string") {
    throw new Error(answer.error);
  }
  return answer;
}
