#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cmath>
#include <csignal>
#include <cstdio>
#include <functional>
#include <random>
#include <set>

#include "samples/mnist/files/file_set.h"
#include "samples/mnist/files/folder_lock.h"
#include "samples/mnist/files/text_file.h"
#include "samples/mnist/files/weights.h"
#include "tests/samples/mnist/files/support.h"

namespace mnist {
namespace {

Weights filled(float value) {
  const auto layer = [&](std::size_t inputs, std::size_t outputs) {
    return LayerWeights{std::vector(inputs * outputs, value), std::vector(outputs, -value)};
  };
  return {layer(25, 20), layer(500, 50), layer(800, 500), layer(500, 10)};
}

// The child exits with 0 if the work is done, with 1 if it throws a FileError with `cause` in it.
pid_t start(const std::function<void()>& work, const char* cause = "") {
  const pid_t child = fork();
  if (child != 0) return child;
  try {
    work();
  } catch (const io::FileError& error) {
    _exit(std::string(error.what()).find(cause) != std::string::npos ? 1 : 2);
  }
  _exit(0);
}

int exit_code(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

// Sends SIGKILL as the work enters a system call, after so many. Says whether it got that far.
bool kill_after_calls(int calls, const std::function<void()>& work) {
  const pid_t child = start([&] {
    if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) != 0 || raise(SIGSTOP) != 0) _exit(3);
    work();
  });
  int status = 0;
  waitpid(child, &status, 0);
  for (int stop = 0; stop <= 2 * calls && WIFSTOPPED(status); ++stop) {
    ptrace(PTRACE_SYSCALL, child, nullptr, nullptr);
    waitpid(child, &status, 0);
  }
  if (!WIFSTOPPED(status)) {
    EXPECT_EQ(status, 0);
    return false;
  }
  kill(child, SIGKILL);
  exit_code(child);
  return true;
}

void limit_file_size(rlim_t bytes) {
  const rlimit limit = {bytes, bytes};
  if (setrlimit(RLIMIT_FSIZE, &limit) != 0 || signal(SIGXFSZ, SIG_IGN) == SIG_ERR) _exit(3);
}

// Makes this process see what it would on FAT.
void refuse_symbolic_links() {
  std::vector<sock_filter> filter = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  const auto refuse = [&](std::uint32_t call) {
    filter.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
    filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM));
  };
  refuse(SYS_symlinkat);
#ifdef SYS_symlink
  refuse(SYS_symlink);
#endif
  filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  const sock_fprog program = {static_cast<std::uint16_t>(filter.size()), filter.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    _exit(3);
  }
}

class WeightFolder : public InFolder {
 protected:
  WeightFolder() {
    write_weights(old_, folder_);
    save(folder_ / "notes" / "mine.txt", "mine");
  }

  void expect_tidy(const Weights& expected) const {
    EXPECT_TRUE(read_weights(folder_) == expected);
    int entries = 0;
    for (const auto& entry : fs::directory_iterator(folder_)) {
      EXPECT_FALSE(entry.is_symlink()) << entry;
      ++entries;
    }
    EXPECT_EQ(entries, 10);  // With the notes and the lock.
    EXPECT_EQ(load(folder_ / "notes" / "mine.txt"), "mine");
  }

  const Weights old_ = filled(1);
  const Weights new_ = filled(2);
};

TEST_F(WeightFolder, HoldsLittleEndianFloats) {
  EXPECT_EQ(load(folder_ / "conv1.bin").substr(0, 4), std::string("\0\0\x80\x3f", 4));
  EXPECT_EQ(load(folder_ / "ip2.bias.bin").substr(36), std::string("\0\0\x80\xbf", 4));
  expect_tidy(old_);
}

TEST_F(WeightFolder, RejectsBadFiles) {
  const fs::path path = folder_ / "conv1.bias.bin";
  const auto read = [&] { read_weights(folder_); };
  save(path, std::string(84, 0));
  EXPECT_THAT(read, fails(path, "84 bytes, expected 80"));
  save(path, std::string(76, 0) + "\1\1\xc0\x7f");
  EXPECT_THAT(read, fails(path, "index 19 is NaN"));
  remove(path);
  EXPECT_THAT(read, fails(path, "No such file"));
}

TEST_F(WeightFolder, RefusesToStoreBadWeights) {
  Weights bad = new_;
  const auto write = [&] { write_weights(bad, folder_); };
  bad.ip2.weights[7] = -INFINITY;
  EXPECT_THAT(write, fails(folder_ / "ip2.bin", "index 7 is infinite"));
  bad.conv2.bias.pop_back();
  EXPECT_THAT(write, fails(folder_ / "conv2.bias.bin", "196 bytes, expected 200"));
  expect_tidy(old_);
}

TEST_F(WeightFolder, MayBeNewALinkOrTheWorkingDirectory) {
  const fs::path real = folder_ / "a" / "b";
  write_weights(old_, real);
  create_directory_symlink(real, folder_ / "link");
  write_weights(new_, folder_ / "link/");
  EXPECT_TRUE(is_symlink(folder_ / "link") && read_weights(real) == new_);
  const pid_t child = start([&] {
    current_path(real);
    write_weights(old_, ".");
    read_weights(".");
  });
  EXPECT_EQ(exit_code(child), 0);
  EXPECT_TRUE(read_weights(real) == old_);
}

TEST_F(WeightFolder, IsCheckedWithoutBeingChanged) {
  require_writable_weight_folder(folder_);
  expect_tidy(old_);
  const fs::path file = folder_ / "notes" / "mine.txt";
  EXPECT_THAT([&] { require_writable_weight_folder(file); }, fails(file, "not a folder"));
  EXPECT_THAT([&] { require_writable_weight_folder(file / "a"); }, fails(file / "a", "cannot"));
  create_directories(folder_ / "other" / "ip1.bin");
  EXPECT_THAT([&] { require_writable_weight_folder(folder_ / "other"); },
              fails(folder_ / "other" / "ip1.bin", "in the way"));
}

TEST_F(WeightFolder, SurvivesAFullDisk) {
  for (const rlim_t room : {0, 50'000, 1'599'999}) {
    for (const bool rehearsal : {false, true}) {
      const auto work = [&] {
        limit_file_size(room);
        rehearsal ? require_writable_weight_folder(folder_) : write_weights(new_, folder_);
      };
      EXPECT_EQ(exit_code(start(work, "File too large")), 1);
      expect_tidy(old_);
    }
  }
}

TEST_F(WeightFolder, SurvivesKills) {
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  int calls = 0;
  while (kill_after_calls(calls, [&] { write_weights(new_, folder_); })) {
    const Weights found = read_weights(folder_);
    ASSERT_TRUE(found == new_ || found == old_) << "after " << calls << " calls";
    write_weights(old_, folder_);
    expect_tidy(old_);
    calls += static_cast<int>(random() % 40);
  }
  EXPECT_GT(calls, 50);
  expect_tidy(new_);
}

TEST_F(WeightFolder, IsWholeWhileOthersWrite) {
  const auto writer = [&](const Weights& weights) {
    return start([&] {
      for (int i = 0; i < 5; ++i) write_weights(weights, folder_);
    });
  };
  const pid_t first = writer(old_);
  const pid_t second = writer(new_);
  for (int i = 0; i < 20; ++i) {
    const Weights found = read_weights(folder_);
    EXPECT_TRUE(found == old_ || found == new_);
  }
  EXPECT_EQ(exit_code(first), 0);
  EXPECT_EQ(exit_code(second), 0);
}

using FolderLock = InFolder;

TEST_F(FolderLock, ReadersMakeNothingAndReadAgainIfTheFirstWriterComes) {
  for (const bool torn : {false, true}) {
    int reads = 0;
    while_reading(folder_, [&] {
      if (++reads > 1) return;
      EXPECT_TRUE(fs::is_empty(folder_));
      while_writing(folder_, [] {});
      if (torn) throw io::FileError(folder_, "torn");
    });
    EXPECT_EQ(reads, 2);
    remove(folder_ / ".ferrule-lock");
  }
}

TEST_F(FolderLock, IsOpenToAllWhoMayWriteToTheFolder) {
  permissions(folder_, static_cast<fs::perms>(0770));
  while_writing(folder_, [] {});
  EXPECT_EQ(status(folder_ / ".ferrule-lock").permissions(), static_cast<fs::perms>(0660));
}

class FileSet : public InFolder {
 protected:
  void replace(const std::string& text) const {
    const auto bytes = std::as_bytes(std::span(text));
    replace_files(folder_, std::vector<FileContent>{{"a", bytes}, {"b", bytes}});
  }

  [[nodiscard]] std::string contents() const { return load(folder_ / "a") + load(folder_ / "b"); }
};

TEST_F(FileSet, SurvivesAKillAtEverySystemCall) {
  std::set<std::string> outcomes;
  replace("old");
  for (int calls = 0; kill_after_calls(calls, [&] { replace("new"); }); ++calls) {
    outcomes.insert(contents());
    replace("old");
  }
  EXPECT_THAT(outcomes, testing::ElementsAre("newnew", "oldold"));
}

TEST_F(FileSet, IsWrittenOnlyOnceWhereThereAreNoLinks) {
  const auto without_links = [&](const std::string& text) {
    const auto work = [&] {
      refuse_symbolic_links();
      replace(text);
    };
    return exit_code(start(work, "no symbolic links"));
  };
  EXPECT_EQ(without_links("old"), 0);
  EXPECT_EQ(without_links("new"), 1);
  EXPECT_EQ(contents(), "oldold");
}

using TextFile = InFolder;

TEST_F(TextFile, ReplacesWhatWasThere) {
  write_text_file(save(folder_ / "text", "longer than the new text"), "7\n");
  EXPECT_EQ(load(folder_ / "text"), "7\n");
}

TEST_F(TextFile, ReportsFailures) {
  EXPECT_THAT([] { write_text_file("/dev/full", "7\n"); }, fails("/dev/full", "No space left"));
  const fs::path path = folder_ / "absent" / "text";
  EXPECT_THAT([&] { write_text_file(path, "7\n"); }, fails(path, "cannot create"));
}

TEST_F(TextFile, TakesItsTurnOnRedirectedOutput) {
  testing::internal::CaptureStdout();
  std::printf("before ");
  write_text_file("/dev/stdout", "7");
  std::printf(" after");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "before 7 after");
}

}  // namespace
}  // namespace mnist
