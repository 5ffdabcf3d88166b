/** Win32's ids for a dialog's buttons, with their captions. */
export const captions: Record<number, string> = {
  1: "OK",
  2: "Cancel",
  3: "Abort",
  4: "Retry",
  5: "Ignore",
  6: "Yes",
  7: "No",
};

export const [OK, CANCEL, YES, NO] = [1, 2, 6, 7];
