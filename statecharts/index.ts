export * from "./bench.js";
export * from "./lease.js";
export * from "./session-chart.js";
export * from "./session-rules.js";
export * from "./session.js";
