package launch

import (
	"os"
	"slices"
	"strings"
)

// inherited reports whether every server gets the variable, whose name is in upper case.
func inherited(name string) bool {
	switch name {
	case "PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TEMP", "TMP",
		"LANG", "LANGUAGE", "TZ",
		"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "NODE_USE_ENV_PROXY",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
		// Version managers' shims find the runtime by these.
		"ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR", "VOLTA_HOME", "NVM_DIR", "PYENV_ROOT",
		// Windows.
		"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "USERNAME", "USERPROFILE", "HOMEDRIVE", "HOMEPATH",
		"APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROCESSOR_ARCHITECTURE":
		return true
	}
	return strings.HasPrefix(name, "LC_")
}

// forEngine adds what docker and podman need to find their service. The container gets none of it.
func forEngine(name string) bool {
	return inherited(name) || hasPrefix(name, "DOCKER_", "CONTAINER_", "CONTAINERS_", "XDG_") ||
		name == "SSH_AUTH_SOCK" || name == "DBUS_SESSION_BUS_ADDRESS"
}

// isOwnServer reports whether the server is plain 'mcpgate serve', which keeps the whole environment.
// Without it, that would turn from the user's registries to the public ones.
func (r Request) isOwnServer() bool {
	p := r.Pinned
	return p.Source.Command == "mcpgate" && len(p.Inputs.Args) > 0 && p.Inputs.Args[0] == "serve" &&
		len(p.Inputs.Env) == 0 && p.Inputs.EnvFile == "" && p.Inputs.Cwd == "" && !p.Confine.On() && r.Confine != Forced
}

// environ returns those of this process's variables that keep accepts.
func environ(keep func(upperName string) bool) []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !keep(strings.ToUpper(name))
	})
}
