import { z } from "zod";

export const channelNumber = z.int().min(1).max(8);

export const channelSettings = z.strictObject({
  channel: channelNumber,
  enabled: z.boolean(),
  /** At the probe's tip, like the offset and the trigger level. */
  voltsPerDiv: z.number().positive(),
  /** The voltage at the middle of the screen, whichever sign the maker gives it. */
  offsetV: z.number(),
  coupling: z.enum(["dc", "ac", "gnd"]),
  probe: z.number().positive(),
});
export type ChannelSettings = z.infer<typeof channelSettings>;

export const triggerSettings = z.strictObject({
  channel: channelNumber,
  slope: z.enum(["rising", "falling"]),
  levelV: z.number(),
  sweep: z.enum(["auto", "normal"]),
});
export type TriggerSettings = z.infer<typeof triggerSettings>;

export const timebaseSettings = z.strictObject({
  secondsPerDiv: z.number().positive(),
  /** From the trigger to the middle of the screen. */
  delayS: z.number(),
  /** Samples in a record. */
  depth: z.int().positive(),
});
export type TimebaseSettings = z.infer<typeof timebaseSettings>;

/** The settings to change. */
export const settingsChange = z.strictObject({
  channels: z.array(channelSettings.partial().required({ channel: true })).optional(),
  ...timebaseSettings.partial().shape,
  trigger: triggerSettings.partial().optional(),
});
export type SettingsChange = z.infer<typeof settingsChange>;

/** As read back. One that we have no name for, such as an external trigger source, is absent. */
export const settings = settingsChange.required({ channels: true, trigger: true });
export type Settings = z.infer<typeof settings>;

export const acquisitionState = z.enum(["running", "armed", "stopped"]);
export type AcquisitionState = z.infer<typeof acquisitionState>;

export const acquisitionAction = z.enum(["run", "stop", "single", "force"]);
export type AcquisitionAction = z.infer<typeof acquisitionAction>;
