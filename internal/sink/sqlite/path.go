package sqlite

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// DefaultPath returns $KOLLECT_STORE, or else kollect/inventory.db under the
// user's data directory.
func DefaultPath() (string, error) {
	if path := os.Getenv("KOLLECT_STORE"); path != "" {
		return path, nil
	}
	dir, err := DataDir()
	if err != nil {
		return "", fmt.Errorf("no place for the store (%w): set KOLLECT_STORE, or pass --store", err)
	}
	return filepath.Join(dir, "inventory.db"), nil
}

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
