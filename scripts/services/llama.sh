# llama.cpp's server and a tiny open model, Hugging Face's SmolLM2-135M-Instruct (Apache 2.0). The tests start it.
export RELAY_TEST_LLAMA=$SERVICES_CACHE/llama

install_part() {
  local dir=$RELAY_TEST_LLAMA
  conda_install "$dir" llama.cpp gguf huggingface_hub
  [[ ! -f $dir/model.gguf ]] || return 0
  echo "About to download SmolLM2-135M-Instruct, and convert it, into $dir" >&2
  HF_HOME=$dir/hub "$dir/bin/hf" download --quiet --local-dir "$dir/published" HuggingFaceTB/SmolLM2-135M-Instruct \
    config.json model.safetensors tokenizer.json tokenizer_config.json >/dev/null
  "$dir/bin/python" -I scripts/lib/to-gguf.py "$dir/published" "$dir/converted.gguf"
  "$dir/bin/llama-quantize" "$dir/converted.gguf" "$dir/small.gguf" Q8_0 &>"$dir/quantize.log"
  mv "$dir/small.gguf" "$dir/model.gguf"
  rm -r "$dir/published" "$dir/converted.gguf"
}
