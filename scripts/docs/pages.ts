import { chartsPage } from "./charts.js";
import { referencePage } from "./reference.js";

export const pages = { "reference.md": referencePage(), "charts.md": chartsPage() };
