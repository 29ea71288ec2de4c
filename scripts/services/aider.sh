# aider, from the Python index, as a `command` agent that holds no key. RELAY_TEST_AIDER is the folder that it is in.
export RELAY_TEST_AIDER=$SERVICES_CACHE/aider

install_part() {
  conda_install "$RELAY_TEST_AIDER" python=3.12 pip
  [[ ! -x $RELAY_TEST_AIDER/bin/aider ]] || return 0
  echo "About to install with pip, into $RELAY_TEST_AIDER: aider-chat" >&2
  "$RELAY_TEST_AIDER/bin/python" -m pip install --quiet --root-user-action=ignore aider-chat==0.86.2 >&2
  # Sandboxes run under another UID.
  chmod -R a+rX "$RELAY_TEST_AIDER"
}
