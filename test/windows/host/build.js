// Builds the stand-in host program, with its type library inside, and prints where it is.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { compile, link, make } from "../../../scripts/mingw.js";
import { root } from "../../../scripts/sources.js";

const idl = join(root, "test/windows/host/stand-in.idl");
const library = make("stand-in.tlb", [idl], (output) => [
  "widl",
  ...["-I/usr/include/wine/wine/windows", "-L/usr/lib/x86_64-linux-gnu/wine/x86_64-windows"],
  ...["--win64", "-t", "-o", output, idl],
]);
const resources = make("stand-in.o", [library], (output) => {
  writeFileSync(`${library}.rc`, `1 TYPELIB "${library}"\n`);
  return ["x86_64-w64-mingw32-windres", "--preprocessor=cat", `${library}.rc`, output];
});
const main = compile(join(root, "test/windows/host/main.cc"), ["-DUNICODE"]);
const libraries = ["ole32", "oleaut32", "uuid", "ws2_32", "ntdll"].map((name) => `-l${name}`);
console.log(link("stand-in.exe", [main, resources], ["-municode", "-mwindows", ...libraries]));
