// Serves as much of ClickHouse's HTTP interface as hotframed uses, from the current ClickHouse that
// is in chdb. Statements run one at a time. Usage: node chdb_server.mjs FOLDER PORT
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { Session } from "chdb";

const [folder, port] = process.argv.slice(2);
const session = new Session(`${folder}/data`);
const ofHttp = ["query", "database", "query_id", "wait_end_of_query", "buffer_size"];
const run = async (sql, format = "TabSeparated") => (await session.queryAsync(sql, { format })).bytes();

let lastSetUp;

async function answer(parameters, body) {
  const settings = [...parameters].filter(([name]) => !ofHttp.includes(name));
  const set = settings.map(([name, value]) => `SET ${name} = '${value}';`).join("");
  const setUp = `${set} USE \`${parameters.get("database") ?? "default"}\``;
  if (setUp !== lastSetUp) await run(setUp);
  lastSetUp = setUp;
  if (parameters.has("query")) {
    writeFileSync(`${folder}/rows`, body);
    return run(parameters.get("query").replace(" FORMAT ", ` FROM INFILE '${folder}/rows' FORMAT `));
  }
  const [, sql, format] = body.toString().match(/^(.*?)(?: FORMAT (\w+))?$/s);
  return run(sql, format);
}

let turn = Promise.resolve();
createServer(async (request, response) => {
  const body = await buffer(request);
  turn = turn
    .then(() => answer(new URL(request.url, "http://localhost").searchParams, body))
    .then((bytes) => response.end(bytes))
    .catch((error) => response.writeHead(500).end(error.message));
}).listen(Number(port), "127.0.0.1");
