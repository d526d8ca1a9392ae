// Usage: node mcp.mjs RUTTER CALLS, where CALLS is a JSON array of [tool, arguments].
// Prints the server's tools and each call's result, as the official SDK's client sees them.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, calls] = process.argv.slice(2);
const client = new Client({ name: "sdk", version: "1" });
await client.connect(new StdioClientTransport({ command, args: ["mcp"] }));
const { tools } = await client.listTools();
const results = [];
for (const [name, input] of JSON.parse(calls)) {
  results.push(await client.callTool({ name, arguments: input }));
}
await client.close();
console.log(JSON.stringify({ tools: tools.map((tool) => tool.name).toSorted(), results }));
