import { chartsPage } from "./charts.js";
import { commandsPage } from "./commands.js";
import { limitsPage } from "./limits.js";
import { referencePage } from "./reference.js";
import { troubleshootingPage } from "./troubleshooting.js";

export const pages = {
  "reference.md": referencePage(),
  "commands.md": commandsPage(),
  "limits.md": limitsPage(),
  "troubleshooting.md": troubleshootingPage(),
  "charts.md": chartsPage(),
};
