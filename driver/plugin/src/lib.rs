//! The `oven` dialect and its passes, for `mlir-opt --load-dialect-plugin --load-pass-plugin`.

oven_bridge::export_plugin!("oven", oven_lowering::EXTENSION);
