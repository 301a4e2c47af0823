#include <algorithm>
#include <mutex>

#include "host_data.hpp"

namespace binding {
namespace {

/// The `with` blocks of this thread, innermost last.
thread_local std::vector<std::pair<const kl::Queue*, std::unique_ptr<kl::StreamScope>>> entered_queues;

void leave(const kl::Queue& queue, const nb::args& /*exception*/) {
  const auto scope = std::ranges::find(entered_queues.rbegin(), entered_queues.rend(), &queue,
                                       &decltype(entered_queues)::value_type::first);
  if (scope == entered_queues.rend()) refuse("a Queue's `with` block must end on the thread that began it");
  std::unique_ptr<kl::StreamScope> ending = std::move(scope->second);
  entered_queues.erase(std::prev(scope.base()));
  // Its pending updates run now.
  unlocked([&] { ending.reset(); });
}

/// Unlike C++'s, it keeps the values once they have come.
struct Arrival {
  kl::Download download;
  std::optional<HostArray> values = {};
  std::mutex waiting = {};

  HostArray get() {
    const auto lock = unlocked([&] { return std::unique_lock(waiting); });
    if (!values) values = to_numpy(unlocked([&] { return download.get(); }));
    return *values;
  }
  bool done() {
    const std::unique_lock lock(waiting, std::try_to_lock);
    return lock && download.done();
  }
};

void set_progress_callback(const nb::object& callback) {
  if (callback.is_none()) return kl::set_progress_callback({});
  if (PyCallable_Check(callback.ptr()) == 0)
    refuse("set_progress_callback takes a function or None, not {}", shown(callback));
  kl::set_progress_callback([function = kept(callback)](const kl::Progress& progress) {
    if (!nb::is_alive()) return;
    const nb::gil_scoped_acquire lock;
    (*function)(progress.operation, progress.done, progress.total);
  });
}

template <class T>
void make_on(T* self, const std::optional<DeviceLike>& request) {
  unlocked([self, device = device_of(request)] { new (self) T(device); });
}

}  // namespace

void bind_queues(nb::module_& module, nb::class_<kl::Array>& array) {
  const auto device = "device"_a = nb::none();
  nb::class_<kl::Event>(module, "Event", "Marks the work that this thread has queued on a device so far.")
      .def("__init__", make_on<kl::Event>, device)
      .def("done", &kl::Event::done, "Whether that work has ended.")
      .def("wait", &kl::Event::wait, Unlocked(), "Waits for that work. Ctrl-C ends the wait.")
      .def("seconds_since", &kl::Event::seconds_since, "start"_a, Unlocked(),
           "Waits for both events, and gives the time between them by the device's clock.");

  nb::class_<kl::Queue>(
      module, "Queue",
      "One more in-order queue of a device. In a `with` block, this thread's work goes to it.\n\n"
      "Queues overlap, but each array is still used in the order of the calls.")
      .def("__init__", make_on<kl::Queue>, device)
      .def_prop_ro("device", &kl::Queue::device, "Its device.")
      .def("record", &kl::Queue::record, Unlocked(), "Marks its work so far.")
      .def("wait_for", &kl::Queue::wait_for, "event"_a, Unlocked(),
           "Holds its later work back until `event` is done.")
      .def("synchronize", &kl::Queue::synchronize, Unlocked(), "Waits for its work.")
      .def(
          "__enter__",
          [](nb::pointer_and_handle<kl::Queue> self) {
            entered_queues.emplace_back(self.p, std::make_unique<kl::StreamScope>(*self.p));
            return nb::borrow(self.h);
          },
          nb::sig("def __enter__(self) -> Queue"))
      .def("__exit__", leave, nb::sig("def __exit__(self, *exception: object) -> None"));

  nb::class_<Arrival>(module, "Download", "An array's values on their way to the host.")
      .def("done", &Arrival::done, "Whether they have come.")
      .def("get", &Arrival::get, "Waits, and gives them as a NumPy array.");
  array.def(
      "get_async", [](const kl::Array& self) { return new Arrival{kl::get_async(self)}; }, Unlocked(),
      "Starts `get` of the values as they are now, and does not wait.");

  module.def("set_progress_callback", set_progress_callback, "callback"_a.none(),
             nb::sig("def set_progress_callback(callback: collections.abc.Callable[[str, int, int], object] "
                     "| None) -> None"),
             "Has `callback(operation, done, total)` called after each piece of a long job.\n\n"
             "What it raises ends the job. None removes it.");
}

}  // namespace binding
