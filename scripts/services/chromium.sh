# A real browser, for the dashboard.
packages+=(chromium fonts-dejavu-core)
export RELAY_TEST_CHROMIUM=/usr/bin/chromium
