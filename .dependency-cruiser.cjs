const ours = "^(protocols|statecharts|services|native-worker|test)/";

/** `from` may import, of our own code, only what `allowed` matches. */
const only = (name, from, allowed) => ({
  name,
  severity: "error",
  from,
  to: { path: ours, pathNot: allowed },
});

module.exports = {
  forbidden: [
    only("protocols-stand-alone", { path: "^protocols/" }, "^protocols/"),
    only("charts-know-only-protocols", { path: "^statecharts/" }, "^(protocols|statecharts)/"),
    only(
      "services-share-only-client-and-signals",
      { path: "^services/([^/]+)/", pathNot: "^services/cli/" },
      "^(protocols|statecharts|services/(client|signals|$1))/",
    ),
    only(
      "cli-imports-entry-modules",
      { path: "^services/cli/" },
      "^(protocols/|statecharts/|services/(cli|client|signals)/|(services/[^/]+|services/dap/launch-config|native-worker|native-worker/.+)/index\\.ts$)",
    ),
    only(
      "worker-knows-protocols-and-signals",
      { path: "^native-worker/" },
      "^(protocols|native-worker|services/signals)/",
    ),
    {
      name: "charts-do-no-io",
      severity: "error",
      from: { path: "^statecharts/" },
      to: { dependencyTypes: ["core"] },
    },
    {
      name: "nats-stays-behind-the-transport",
      severity: "error",
      from: { path: ours, pathNot: "^protocols/transport/" },
      to: { path: "node_modules/nats/" },
    },
    {
      name: "no-cycles",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } },
    },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: "tsconfig.json" },
  },
};
