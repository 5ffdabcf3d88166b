export const SCRIPT_FOLDER = "C:\\Analyzers\\";
