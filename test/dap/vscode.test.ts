// The packaged extension, in the VS Code that code-server serves to Chromium. It is too heavy for CI,
// and runs after `micromamba create -p .cache/code-server -c conda-forge code-server=4.114`.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { chromium, type Browser, type Page } from "playwright-core";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { cliPath, Process } from "../rigs/cli.js";
import { which } from "../rigs/needs.js";
import { peakText, useLab } from "./lab.js";

// It needs the newer Node that comes with it, which its own launcher does not look for.
const itsNode = join(packageRoot, ".cache/code-server/bin/node");
const codeServer = join(packageRoot, ".cache/code-server/share/code-server/out/node/entry.js");
const whereInstalled = existsSync(codeServer) ? describe : describe.skip;

whereInstalled("VS Code", () => {
  const lab = useLab();
  let server: Process;
  let browser: Browser;
  let page: Page;

  const shows = (selector: string, hasText: string | RegExp) =>
    page.locator(selector, { hasText }).first().waitFor();
  const stopsAt = (line: number) =>
    shows(".debug-call-stack .stack-frame .line-number", new RegExp(`^${line}:`));

  async function choose(typed: string, item: string) {
    await page.locator(".quick-input-box input").fill(typed);
    await page.locator(".quick-input-list .monaco-list-row", { hasText: item }).first().click();
  }

  async function command(name: string) {
    await page.keyboard.press("F1");
    await choose(`>${name}`, name);
  }

  beforeAll(async () => {
    const { temp } = lab.stack;
    const env = { ...lab.editorEnv(), EXTENSIONS_GALLERY: "{}" };
    const vsix = temp.at("scopebus.vsix");
    execFileSync(process.execPath, [join(packageRoot, "scripts/package-extension.js"), vsix]);
    const settings = {
      "workbench.startupEditor": "none",
      "chat.disableAIFeatures": true,
      "typescript.tsserver.useSyntaxServer": "always",
      "typescript.disableAutomaticTypeAcquisition": true,
    };
    lab.write("vscode/User/settings.json", JSON.stringify(settings));
    // VS Code takes its PATH from a login shell.
    lab.write(
      "vscode/Machine/settings.json",
      JSON.stringify({ "scopebus.command": [process.execPath, cliPath] }),
    );
    const profile = [codeServer, "--user-data-dir", temp.at("vscode")];
    execFileSync(itsNode, [...profile, "--install-extension", vsix], { env });

    const alone = ["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"];
    const local = ["--auth", "none", "--bind-addr", "127.0.0.1:0"];
    server = new Process(itsNode, [...profile, ...alone, ...local], { env });
    const [url] = await server.waitFor(/http:\/\/127\.0\.0\.1:\d+/);

    lab.write("project/peak.ajs", peakText);
    const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
    browser = await chromium.launch({ executablePath: which("chromium"), args });
    page = await browser.newPage();
    page.setDefaultTimeout(70_000);
    await page.goto(`${url}/?folder=${temp.at("project")}`);
  }, 180_000);

  afterAll(async () => {
    await browser?.close();
    await server?.stop();
  });

  test("F9, F5 and F10 debug an .ajs with no launch.json", async () => {
    await page.getByRole("treeitem", { name: "peak.ajs" }).dblclick();
    await page.getByRole("tab", { name: /^Run and Debug/ }).click();
    // Until the extensions are up there is no debugger, and the keys do nothing.
    await page.getByRole("button", { name: "Run and Debug", exact: true }).waitFor();
    await page.locator(".view-line", { hasText: /var.best/ }).click();
    await page.keyboard.press("F9");
    await page.keyboard.press("F5");
    await choose("scopebus", "scopebus");
    await stopsAt(2);
    await shows(".statusbar-item", "local: you have control");
    await page.keyboard.press("F10");
    await stopsAt(3);
    await shows(".debug-variables .monaco-list-row", /best.*0/);
    await page.keyboard.press("Shift+F5");
    await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
    expect((await lab.latest()).state).toBe("terminated");
  }, 180_000);

  test("the status item takes control of a session that was joined from the picker", async () => {
    const { agent, sessionId } = await lab.paused();
    await command("scopebus: Join a Session");
    await shows(".quick-input-title", "Join which session?");
    await choose(sessionId, sessionId);
    await stopsAt(9);
    await page.locator(".statusbar-item", { hasText: `${agent.id} has control` }).click();
    await shows(".statusbar-item", "you have control");
    await page.keyboard.press("F10");
    await stopsAt(10);
    expect((await agent.call("debug_current_state", {})).frames[0].line).toBe(10);
  }, 180_000);
});
