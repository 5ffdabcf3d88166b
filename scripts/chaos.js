import { runTypeScript } from "./run-typescript.js";

process.exitCode = runTypeScript("chaos", 'import "./test/chaos/main.ts";') ? 0 : 1;
