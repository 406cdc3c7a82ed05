package version

import (
	"crypto/rand"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"reflect"
	"runtime"
	"strings"
	"sync"
)

// Build names the running program, as the release and a hash of the executable, so that any change to the code
// of a plug-in gives another name. A program that cannot read itself gets a name that no other has.
func Build() string { return build() }

var build = sync.OnceValue(func() string {
	sum, err := hashExecutable()
	if err != nil {
		return String() + " " + rand.Text()
	}
	return fmt.Sprintf("%s %x", String(), sum)
})

func hashExecutable() ([]byte, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	hash := crc32.New(crc32.MakeTable(crc32.Castagnoli)) // every run pays for it, and SHA-256 is far slower
	_, err = io.Copy(hash, file)
	return hash.Sum(nil), err
}

// BuiltIn reports whether a constructor is that of one of gyrogym's own agents or environments.
func BuiltIn(constructor any) bool {
	name := runtime.FuncForPC(reflect.ValueOf(constructor).Pointer()).Name()
	return strings.HasPrefix(name, module+"/agents/") || strings.HasPrefix(name, module+"/env/")
}
