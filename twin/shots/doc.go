// Package shots reads camera shots as laboratories save them, and prepares them for a twin.
//
// A path is a file or a folder of files in natural order (shot2 before shot10). A file's content decides its
// format: NPY, NPZ, FITS, TIFF, PNG, BMP or CSV, with any number of frames. [Inspect] summarises the values as
// stored. [Load] makes optical density from atoms, light and dark frames, crops, and resamples to 64×64, a shot
// at a time, so that memory follows the resampled shots. [Read] gives each at full resolution instead.
// A damaged shot is an error that names it.
// [Set.Screen] leaves out the shots that have no atoms, or that repeat another.
package shots
