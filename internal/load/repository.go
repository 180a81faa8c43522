package load

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/owner"
)

// gitFileLimit bounds git's own small files.
const gitFileLimit = 4 << 20

// locateFolder says where dir is. It reads git's files itself, since git need not be installed.
func locateFolder(dir string) (owner.Folder, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return owner.Folder{}, err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return owner.Folder{}, err
	}
	root, err := repositoryRoot(resolved)
	if err != nil || root == "" {
		return owner.Folder{Path: filepath.Base(resolved)}, err
	}
	path, err := filepath.Rel(root, resolved)
	return owner.Folder{Path: filepath.ToSlash(path), InRepository: true, Repository: repositoryName(root)}, err
}

// repositoryRoot returns the nearest folder at or above dir that has a .git, or "".
func repositoryRoot(dir string) (string, error) {
	for {
		_, err := os.Stat(filepath.Join(dir, ".git"))
		switch {
		case err == nil:
			return dir, nil
		case !errors.Is(err, fs.ErrNotExist):
			return "", err
		case filepath.Dir(dir) == dir:
			return "", nil
		}
		dir = filepath.Dir(dir)
	}
}

// repositoryName returns the last part of the URL of the remote called origin.
// That part is the same over SSH and HTTPS, and in most forks and mirrors. It
// returns "" if there is no such remote, or if it is a folder on this machine.
func repositoryName(root string) string {
	// A repository that cannot be named is told apart by its paths alone.
	config, _ := text.ReadFile(filepath.Join(sharedGitDir(root), "config"), gitFileLimit)
	origin := regexp.MustCompile(`(?m)^\s*\[remote "origin"\][^\[]*?^\s*url\s*=\s*"?([^"\s]+)`).FindSubmatch(config)
	if origin == nil {
		return ""
	}
	url := strings.ToLower(string(origin[1]))
	onAnotherHost := regexp.MustCompile(`^[^/\\:]{2,}:`).MatchString(url) && !strings.HasPrefix(url, "file:")
	if !onAnotherHost {
		return ""
	}
	url = strings.TrimSuffix(strings.TrimRight(url, "/"), ".git")
	return url[strings.LastIndexAny(url, "/:")+1:]
}

// sharedGitDir returns the folder that holds a repository's config. In a linked
// worktree or a submodule, .git is a file that points elsewhere.
func sharedGitDir(root string) string {
	dir := filepath.Join(root, ".git")
	if pointer, err := text.ReadFile(dir, gitFileLimit); err == nil {
		dir = followPointer(root, strings.TrimPrefix(string(pointer), "gitdir:"))
	}
	if pointer, err := text.ReadFile(filepath.Join(dir, "commondir"), gitFileLimit); err == nil {
		dir = followPointer(dir, string(pointer))
	}
	return dir
}

func followPointer(from, pointer string) string {
	path := strings.TrimSpace(pointer)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(from, path)
}
