// Package manifest reads Kubernetes objects from files as people save them.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// MaxInput bounds all the input of one command, in bytes.
const MaxInput = 32 << 20

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Input names what to read.
type Input struct {
	// Paths are files, directories or Stdin.
	Paths []string
	// Recursive descends into subdirectories, except hidden ones.
	Recursive bool
	Stdin     io.Reader
}

// Read returns every object of the input in order, with Lists unpacked. It
// returns all or nothing, and an error names the file and the document.
func Read(input Input) ([]Object, error) {
	files, err := input.files()
	if err != nil {
		return nil, err
	}
	var objects []Object
	room, parser := int64(MaxInput), &parser{}
	for _, file := range files {
		name := file
		if file == Stdin {
			name = "standard input"
		}
		data, err := input.load(file, room+1)
		if err != nil {
			return nil, err
		}
		if room -= int64(len(data)); room < 0 {
			return nil, fmt.Errorf("%s: the input is over the limit of %d MiB", name, MaxInput>>20)
		}
		found, err := parser.parse(name, data)
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

func (in Input) files() ([]string, error) {
	var files []string
	for _, path := range in.Paths {
		if info, err := os.Stat(path); path == Stdin || err != nil || !info.IsDir() {
			files = append(files, path)
			continue
		}
		before := len(files)
		// The trailing separator makes the walk follow a link to a directory.
		root := path + string(filepath.Separator)
		err := filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || file == root:
				return err
			case entry.IsDir() && (!in.Recursive || isHidden(entry)):
				return fs.SkipDir
			case !entry.IsDir() && !isHidden(entry) && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(file))):
				files = append(files, file)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if len(files) == before {
			return nil, fmt.Errorf("%s holds no .yaml, .yml or .json file; -R reads subdirectories", path)
		}
	}
	return files, nil
}

func isHidden(entry fs.DirEntry) bool { return strings.HasPrefix(entry.Name(), ".") }

func (in Input) load(path string, limit int64) ([]byte, error) {
	if path == Stdin {
		return io.ReadAll(io.LimitReader(in.Stdin, limit))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, limit))
	return data, errors.Join(err, file.Close())
}
