export default {
  roots: ["<rootDir>/test"],
  testMatch: ["**/*.test.ts"],
  globalSetup: "<rootDir>/scripts/nats-server.js",
  testTimeout: 90_000,
  // Most suites spend their time waiting on other processes.
  maxWorkers: 3,
  extensionsToTreatAsEsm: [".ts"],
  moduleNameMapper: { "^(\\.{1,2}/.*)\\.js$": "$1" },
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2022" } }] },
};
