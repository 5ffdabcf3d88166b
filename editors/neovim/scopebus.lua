-- For nvim-dap. Put this file in ~/.config/nvim/lua/ and add require("scopebus") to init.lua.
local dap = require("dap")

vim.filetype.add({ extension = { ajs = "javascript", apn = "javascript", aps = "javascript" } })

dap.adapters.scopebus = { type = "executable", command = "scopebus", args = { "dap" } }

local function ask_for_recording()
  return vim.fn.input("Session or recording: ")
end

for _, filetype in ipairs({ "javascript", "typescript" }) do
  dap.configurations[filetype] = vim.list_extend(dap.configurations[filetype] or {}, {
    { type = "scopebus", request = "launch", name = "scopebus: this file", program = "${file}" },
    { type = "scopebus", request = "attach", name = "scopebus: join the live session" },
    { type = "scopebus", request = "attach", name = "scopebus: replay a session", replay = ask_for_recording },
  })
end
