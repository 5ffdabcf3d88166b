// Builds the VS Code extension into a .vsix: `node scripts/package-extension.js [FILE]`.
// That is a zip with two manifests, which is not worth the publishing tool's native modules.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { zipSync } from "fflate";
import { root } from "./sources.js";

/** @param {string} path */
const read = (path) => readFileSync(join(root, path));

const { version } = JSON.parse(read("package.json").toString());
const manifest = { ...JSON.parse(read("editors/vscode/package.json").toString()), version };

const { outputFiles } = await build({
  entryPoints: [join(root, "editors/vscode/src/extension.ts")],
  bundle: true,
  external: ["vscode"],
  format: "cjs",
  platform: "node",
  target: "node20",
  write: false,
});

const vsixManifest = `<?xml version="1.0" encoding="utf-8"?>
<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
  <Metadata>
    <Identity Language="en-US" Id="${manifest.name}" Version="${version}" Publisher="${manifest.publisher}"/>
    <DisplayName>${manifest.displayName}</DisplayName>
    <Description>${manifest.description}</Description>
    <Properties>
      <Property Id="Microsoft.VisualStudio.Code.Engine" Value="${manifest.engines.vscode}"/>
    </Properties>
  </Metadata>
  <Installation><InstallationTarget Id="Microsoft.VisualStudio.Code"/></Installation>
  <Dependencies/>
  <Assets>
    <Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json" Addressable="true"/>
  </Assets>
</PackageManifest>
`;

const contentTypes = `<?xml version="1.0" encoding="utf-8"?>
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
  <Default Extension=".cjs" ContentType="application/javascript"/>
  <Default Extension=".json" ContentType="application/json"/>
  <Default Extension=".md" ContentType="text/markdown"/>
  <Default Extension=".txt" ContentType="text/plain"/>
  <Default Extension=".vsixmanifest" ContentType="text/xml"/>
</Types>
`;

const vsix = process.argv[2] ?? `scopebus-${version}.vsix`;
writeFileSync(
  vsix,
  zipSync({
    "[Content_Types].xml": Buffer.from(contentTypes),
    "extension.vsixmanifest": Buffer.from(vsixManifest),
    "extension/package.json": Buffer.from(JSON.stringify(manifest, null, 2)),
    "extension/extension.cjs": Buffer.concat(outputFiles.map((file) => file.contents)),
    "extension/README.md": read("editors/vscode/README.md"),
    "extension/LICENSE.txt": read("LICENSE"),
  }),
);
console.log(vsix);
