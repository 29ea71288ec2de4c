# A real browser, for the dashboard. Exports RELAY_TEST_CHROMIUM.

apt_install chromium fonts-dejavu-core
RELAY_TEST_CHROMIUM=$(command -v chromium)
export RELAY_TEST_CHROMIUM
