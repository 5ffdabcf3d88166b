export * from "./bench.js";
export * from "./lease.js";
export * from "./session/chart.js";
export * from "./session/decide.js";
export * from "./session/evolve.js";
export * from "./session/reducers.js";
