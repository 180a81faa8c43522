package owner

import (
	"fmt"
	"strings"
)

// SharedStack is the stack that release 0.1.0 gave to every folder that named none.
const SharedStack = "default"

const (
	defaultWorkspace = "default"
	folderPrefix     = "folder-"
)

// Owner is who a run acts as: a stack that the user named, or else the folder itself.
type Owner struct {
	// Stack is the value of the slipway-stack label.
	Stack string
	// Named is true if the user chose Stack.
	Named bool
	// Repository is a digest that tells apart two repositories with a folder at
	// the same path. It is "" for a named stack, and where there is no remote.
	Repository string
}

// CheckStack reports why name cannot be a stack's.
func CheckStack(name string) error {
	if name == "" || len(name) > maxLength || strings.ContainsFunc(name, forbiddenInLabel) {
		return fmt.Errorf("%q cannot be a stack's name: it goes into a label, so use up to %d lower-case letters, digits, - and _",
			name, maxLength)
	}
	return nil
}

// Named returns the owner that a stack's name stands for.
func Named(stack string) Owner { return Owner{Stack: stack, Named: true} }

// NamedInWorkspace returns the owner for a name that is committed in a folder.
// All the folder's workspaces read that name, so each but the default gets a stack of its own.
func NamedInWorkspace(stack, workspace string) Owner {
	if workspace == defaultWorkspace {
		return Named(stack)
	}
	return Named(abridge(stack+"-"+workspace, maxLength-longDigest-1) + "-" + Digest(longDigest, stack, workspace))
}

// Folder is where a folder is, in terms that every checkout of it agrees on.
type Folder struct {
	// Path is from the root of its git repository, with forward slashes. Outside
	// a repository it is the folder's name.
	Path         string
	InRepository bool
	// Repository is the name of the repository at its remote, or "".
	Repository string
	Workspace  string
}

// OfFolder returns the owner of a folder that names no stack.
func OfFolder(folder Folder) Owner {
	description := folder.Path
	if folder.Workspace != defaultWorkspace {
		description += "-" + folder.Workspace
	}
	readable := abridge(description, maxLength-len(folderPrefix)-longDigest-1)
	if readable == "" {
		readable = "root"
	}
	digest := Digest(longDigest, folder.Path, fmt.Sprint(folder.InRepository), folder.Workspace)
	owner := Owner{Stack: folderPrefix + readable + "-" + digest}
	if folder.Repository != "" {
		owner.Repository = Digest(longDigest, folder.Repository)
	}
	return owner
}
