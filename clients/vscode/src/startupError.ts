// Why the client is not connected, and the command that resolves it.
export interface RecoveryAction {
  title: string;
  command: string;
  arguments?: unknown[];
}

export class StartupError extends Error {
  constructor(
    /** The text for the status bar. */
    readonly label: string,
    message: string,
    readonly recoveryAction: RecoveryAction,
  ) {
    super(message);
  }
}

export function createOpenSettingAction(settingName: string): RecoveryAction {
  const command = "workbench.action.openSettings";
  return { title: "Open Settings", command, arguments: [settingName] };
}
