{
  "targets": [
    {
      "target_name": "scopebus",
      "sources": [
        "src/addon.cc",
        "src/apartment.cc",
        "src/com_client.cc",
        "src/dialog.cc",
        "src/dialog_actions.cc",
        "src/dispatch.cc",
        "src/failure.cc",
        "src/from_variant.cc",
        "src/js_value.cc",
        "src/mailbox.cc",
        "src/subscription.cc",
        "src/system.cc",
        "src/to_variant.cc",
        "src/type_info.cc",
        "src/version.cc",
        "src/window.cc"
      ],
      "include_dirs": ["<!(node -p \"require('node-addon-api').include_dir\")"],
      "defines": ["NAPI_VERSION=8", "NAPI_CPP_EXCEPTIONS", "NOMINMAX", "UNICODE", "_UNICODE"],
      "defines!": ["_HAS_EXCEPTIONS=0"],
      "libraries": ["-ladvapi32", "-lole32", "-loleaut32", "-luser32", "-luuid"],
      "msvs_settings": { "VCCLCompilerTool": { "ExceptionHandling": 1 } }
    }
  ]
}
