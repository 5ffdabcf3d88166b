import shareNatsServer from "./nats-server.js";
import { runTypeScript } from "./run-typescript.js";

await shareNatsServer();
process.exitCode = runTypeScript("chaos", 'import "./test/chaos/main.ts";') ? 0 : 1;
