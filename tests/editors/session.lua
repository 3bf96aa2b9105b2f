-- Types INPUT_TEXT into draft.md, exercises each LSP feature, and prints the results as JSON.
local TIMEOUT_MS = 45000
local result = {}

local function wait_until(description, predicate)
  local message = ("Timed out after %d ms waiting for %s"):format(TIMEOUT_MS, description)
  assert(vim.wait(TIMEOUT_MS, predicate, 20), message)
end

local function get_warnings()
  return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.WARN })
end

vim.cmd.edit("draft.md")
local draft_buffer = vim.api.nvim_get_current_buf()
wait_until("the server", function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
vim.cmd.normal("i" .. vim.env.INPUT_TEXT)
wait_until("a warning", function() return #get_warnings() == 1 end)
local warning = get_warnings()[1]
result.code = warning.code
result.diagnostic_text = vim.api.nvim_get_current_line():sub(warning.col + 1, warning.end_col)

vim.api.nvim_win_set_cursor(0, { 1, warning.col + 3 })
vim.cmd.normal("K")
wait_until("the hover", function() return vim.b.lsp_floating_preview end)
local hover_buffer = vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview)
result.hover = table.concat(vim.api.nvim_buf_get_lines(hover_buffer, 0, -1, true), "\n"):gsub("\\", "")

vim.lsp.buf.definition()
wait_until("the source", function() return vim.api.nvim_get_current_buf() ~= draft_buffer end)
result.source_file = vim.fn.expand("%:t")
result.source_from_cursor = vim.api.nvim_get_current_line():sub(vim.fn.col("."))

vim.api.nvim_set_current_buf(draft_buffer)
vim.api.nvim_win_set_cursor(0, { 1, warning.col + 3 })
vim.lsp.buf.code_action({
  apply = true,
  filter = function(action) return vim.startswith(action.title, "Quote and cite") end,
})
wait_until("the warning to clear", function() return #get_warnings() == 0 end)
result.fixed_line = vim.api.nvim_buf_get_lines(draft_buffer, 0, 1, true)[1]

vim.lsp.handlers["window/showMessage"] = function(_, params) result.reindex_message = params.message end
vim.cmd.PlaglsReindex()
wait_until("the re-index", function() return result.reindex_message end)

io.stdout:write(vim.json.encode(result))
