// Package userpath finds places under the user's home directory.
package userpath

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// DataDir returns kollect's folder under the user's data directory.
func DataDir() (string, error) {
	data := os.Getenv("XDG_DATA_HOME")
	if !filepath.IsAbs(data) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		switch runtime.GOOS {
		case "darwin":
			data = filepath.Join(home, "Library", "Application Support")
		case "windows":
			data = cmp.Or(os.Getenv("LOCALAPPDATA"), filepath.Join(home, "AppData", "Local"))
		default:
			data = filepath.Join(home, ".local", "share")
		}
	}
	return filepath.Join(data, "kollect"), nil
}

// ExpandHome does for a path from a settings file what a shell does for one on
// the command line: it replaces a leading ~/.
func ExpandHome(path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}
