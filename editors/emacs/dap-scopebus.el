;;; dap-scopebus.el --- Debug analyzer scripts with scopebus  -*- lexical-binding: t; -*-

;;; Commentary:
;; Put this file on `load-path', add (require 'dap-scopebus), and run M-x dap-debug.

;;; Code:
(require 'dap-mode)
;; dap-mode keeps the choice of exception filters there.
(require 'dap-ui)

(defcustom dap-scopebus-command '("scopebus" "dap")
  "How to start the debug adapter."
  :group 'dap-mode
  :type '(repeat string))

(defun dap-scopebus--populate (conf)
  "Complete the debug configuration CONF.  A launch defaults to the current file."
  (when (equal (plist-get conf :request) "launch")
    (setq conf (dap--put-if-absent conf :program (buffer-file-name))))
  (when (eq (plist-get conf :replay) 'ask)
    (setq conf (plist-put conf :replay (read-string "Session or recording: "))))
  (dap--put-if-absent conf :dap-server-path dap-scopebus-command))

(dap-register-debug-provider "scopebus" #'dap-scopebus--populate)

(dap-register-debug-template "scopebus: this file"
                             (list :type "scopebus" :request "launch" :name "scopebus"))
(dap-register-debug-template "scopebus: join the live session"
                             (list :type "scopebus" :request "attach" :name "scopebus"))
(dap-register-debug-template "scopebus: replay a session"
                             (list :type "scopebus" :request "attach" :name "scopebus" :replay 'ask))

(add-to-list 'auto-mode-alist '("\\.\\(ajs\\|apn\\|aps\\)\\'" . js-mode))

(provide 'dap-scopebus)
;;; dap-scopebus.el ends here
