package keychain

import "github.com/godbus/dbus/v5"

// present looks for a session bus. Without one the library would start a daemon, and leave it running.
func present() bool {
	bus, err := dbus.SessionBusPrivateNoAutoStartup()
	if err == nil {
		_ = bus.Close()
	}
	return err == nil
}
