import { z } from "zod";

export const channelNumber = z.int().min(1).max(8);

/** Voltages are at the probe's tip, here and in the trigger's settings. */
export const channelSettings = z.strictObject({
  channel: channelNumber.describe("Its number."),
  enabled: z.boolean().describe("On or off."),
  voltsPerDiv: z.number().positive().describe("At the probe tip."),
  /** The offset's sign is the same for every maker. */
  offsetV: z.number().describe("Volts at mid-screen."),
  coupling: z.enum(["dc", "ac", "gnd"]).describe("Of the input."),
  probe: z.number().positive().describe("10 for a 10x probe."),
  bandwidthLimit: z.boolean().describe("To 20 MHz."),
});
export type ChannelSettings = z.infer<typeof channelSettings>;

export const triggerSettings = z.strictObject({
  type: z.enum(["edge", "pulse", "runt"]).describe("Default: implied."),
  channel: channelNumber.describe("The source."),
  slope: z.enum(["rising", "falling"]).describe("Of the edge."),
  levelV: z.number().describe("The threshold."),
  upperLevelV: z.number().describe("For a runt."),
  narrowerThanS: z.number().positive().describe("For a pulse."),
  widerThanS: z.number().positive().describe("For a pulse."),
  sweep: z.enum(["auto", "normal"]).describe("normal waits for a trigger."),
});
export type TriggerSettings = z.infer<typeof triggerSettings>;

export const timebaseSettings = z.strictObject({
  secondsPerDiv: z.number().positive().describe("The timebase."),
  delayS: z.number().describe("From trigger to mid-screen."),
  depth: z.int().positive().describe("Samples in a record."),
  averages: z.int().positive().describe("1 is off."),
});
export type TimebaseSettings = z.infer<typeof timebaseSettings>;

/** The settings to change. */
export const settingsChange = z.strictObject({
  channels: z
    .array(channelSettings.partial().required({ channel: true }))
    .optional()
    .describe("Those to change."),
  ...timebaseSettings.partial().shape,
  trigger: triggerSettings.partial().optional().describe("What to wait for."),
});
export type SettingsChange = z.infer<typeof settingsChange>;

/** The settings as read back. One that we have no name for, such as an external trigger source, is absent. */
export const settings = settingsChange.required({ channels: true, trigger: true });
export type Settings = z.infer<typeof settings>;

export const acquisitionState = z.enum(["running", "armed", "stopped"]);
export type AcquisitionState = z.infer<typeof acquisitionState>;

export const acquisitionAction = z.enum(["run", "stop", "single", "force"]);
export type AcquisitionAction = z.infer<typeof acquisitionAction>;
