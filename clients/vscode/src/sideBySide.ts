// Shows a document beside its source, with the shared words highlighted in both.
import {
  commands,
  Disposable,
  Range,
  type TextEditor,
  TextEditorRevealType,
  ThemeColor,
  Uri,
  ViewColumn,
  window,
  workspace,
} from "vscode";
import type * as lsp from "vscode-languageclient/node";
import type { ClientManager } from "./clientManager";
import { openWrappedDocument } from "./extractedText";
import { comparisonRequest, type Finding, SOURCE_SCHEME, sourceTextRequest } from "./protocol";

function convertRange({ start, end }: lsp.Range): Range {
  return new Range(start.line, start.character, end.line, end.character);
}

export function registerSideBySideView(manager: ClientManager): Disposable {
  const createDecorationType = (colorId: string) =>
    window.createTextEditorDecorationType({ backgroundColor: new ThemeColor(colorId) });
  const passageDecoration = createDecorationType("plagls.passageBackground");
  const sharedWordsDecoration = createDecorationType("plagls.sharedWordsBackground");
  let decoratedEditors: TextEditor[] = [];

  const applyDecorations = (editor: TextEditor, passage: lsp.Range, sharedRanges: lsp.Range[]) => {
    editor.setDecorations(passageDecoration, [convertRange(passage)]);
    editor.setDecorations(sharedWordsDecoration, sharedRanges.map(convertRange));
    editor.revealRange(convertRange(passage), TextEditorRevealType.InCenter);
    decoratedEditors.push(editor);
  };
  const clearDecorations = () => {
    for (const editor of decoratedEditors.filter((editor) =>
      window.visibleTextEditors.includes(editor),
    )) {
      editor.setDecorations(passageDecoration, []);
      editor.setDecorations(sharedWordsDecoration, []);
    }
    decoratedEditors = [];
  };

  const showComparison = async (documentEditor: TextEditor): Promise<boolean> => {
    const { line, character } = documentEditor.selection.start;
    const comparison = await manager.client?.sendRequest(comparisonRequest, {
      textDocument: { uri: documentEditor.document.uri.toString() },
      position: { line, character },
    });
    clearDecorations();
    if (!comparison) return false;
    const sourceEditor = await window.showTextDocument(
      await openWrappedDocument(Uri.parse(comparison.uri)),
      {
        viewColumn: ViewColumn.Beside,
        preserveFocus: true,
        preview: true,
      },
    );
    applyDecorations(documentEditor, comparison.range, comparison.shared);
    applyDecorations(sourceEditor, comparison.sourceRange, comparison.sourceShared);
    return true;
  };

  return Disposable.from(
    passageDecoration,
    sharedWordsDecoration,
    commands.registerCommand("plagls.compare", async () => {
      if (window.activeTextEditor && (await showComparison(window.activeTextEditor))) return;
      const suffix = manager.address ? " The course's private sources cannot be shown." : "";
      void window.showInformationMessage(`Put the cursor in a passage that matches.${suffix}`);
    }),
    commands.registerCommand("plagls.reveal", async (uri: Uri, { range }: Finding) => {
      const { start } = convertRange(range);
      const visibleEditor = window.visibleTextEditors.find(
        ({ document }) => document.uri.toString() === uri.toString(),
      );
      const options = { viewColumn: visibleEditor?.viewColumn, selection: new Range(start, start) };
      await showComparison(await window.showTextDocument(uri, { ...options, preview: false }));
    }),
    workspace.registerTextDocumentContentProvider(SOURCE_SCHEME, {
      async provideTextDocumentContent(uri) {
        if (!manager.client) throw new Error("The course daemon is not connected.");
        return (await manager.client.sendRequest(sourceTextRequest, { uri: uri.toString() })).text;
      },
    }),
    workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length && decoratedEditors.some((editor) => editor.document === document))
        clearDecorations();
    }),
    window.onDidChangeVisibleTextEditors((visibleEditors) => {
      if (decoratedEditors.some((editor) => !visibleEditors.includes(editor))) clearDecorations();
    }),
  );
}
