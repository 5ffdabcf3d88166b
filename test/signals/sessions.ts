import { zipSync } from "fflate";

/** A sigrok session. `keys` are the lines of its device's section. */
export const sessionFile = (keys: string[], members: Record<string, Uint8Array>, version = "2") =>
  Buffer.from(
    zipSync(
      {
        version: Buffer.from(version),
        metadata: Buffer.from(
          ["[global]", "[device 1]", "capturefile=logic-1", ...keys, ""].join("\n"),
        ),
        ...members,
      },
      { mtime: "2020-01-01" },
    ),
  );

/** Seven lines for three seconds at 4 MHz, of which D2 has one pulse of 25 µs. It takes 12 KB. */
export const idleSession = () =>
  sessionFile(
    [
      "samplerate=4 MHz",
      "unitsize=1",
      ...[0, 1, 2, 3, 4, 5, 6].map((bit) => `probe${bit + 1}=D${bit}`),
    ],
    { "logic-1-1": Buffer.alloc(12_000_000, 0x7f).fill(0x7b, 8_000_000, 8_000_100) },
  );

export const dump = `$comment made for a test: #5 $var $end
$timescale 10ns $end
$scope module top $end
$var wire 1 0 clk $end $var reg 2 # bus [1:0] $end $var real 64 $ level $end
$scope module a $end $var wire 1 0 clk $end $var wire 1 !! en $end $upscope $end
$scope module b $end $var wire 1 b en $end $var integer 4 r count $end $var string 1 s state $end $upscope $end
$upscope $end $enddefinitions $end
$dumpvars 10 bx # x!! 0b $end
#2 00 b1 # r1.5 $ 1!! b1110 r sidle s
#2 b10
# $comment 1b $end #7 10 z!! r-2e-3 $ 1b b11 r
#10
`;
