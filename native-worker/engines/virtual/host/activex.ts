import type { Outlet } from "../script/outlet.js";
import type { Automation, Members } from "./automation.js";

export function activeXGlobals(_a: Automation, _o: Outlet, _folder: string): Members {
  return {};
}
